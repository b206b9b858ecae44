format: 1
description: A car with five-link suspensions weaves at 80 km/h; an example for chil reduce
components:
  driver: vehicle/full_vehicle.py:SineSteering
  vehicle: vehicle/full_vehicle.py:Vehicle
connections:
  - driver.angle -> vehicle.steering_angle
step: 1.5 ms
stop: 4.5 s
plots:
  Lateral acceleration: [vehicle.lateral_acceleration]
  Yaw rate: [vehicle.yaw_rate]
  Angles: [vehicle.wheel_angle, vehicle.roll_angle]
expect:
  vehicle.lateral_acceleration: {min: -6 m/s2, max: 6 m/s2}
  vehicle.yaw_rate: {min: -0.3 rad/s, max: 0.3 rad/s}
  vehicle.roll_angle: {min: -3 deg, max: 3 deg}
  vehicle.wheel_angle: {min: -3 deg, max: 3 deg}
