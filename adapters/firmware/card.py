"""The variables of a firmware FMU. chil_card.h holds its behaviour."""

from contactor_hil.models import ControllerPorts, Local, Output, Parameter, SampledModel


class FirmwareCard(ControllerPorts, SampledModel):
    """C firmware on a simulated microcontroller.

    While card_powered is true, firmware_tick runs once a period. Whenever power returns, all
    static variables get their initial values, and firmware_init runs first.
    """

    pwm_frequency = Output(0.0, "Hz", "PWM frequency; 0 while the timer is stopped", min=0)
    probe1 = Output(0, "", "the firmware's latest chil_probe(1, value)")
    probe2 = Output(0, "", "the firmware's latest chil_probe(2, value)")
    probe3 = Output(0, "", "the firmware's latest chil_probe(3, value)")
    probe4 = Output(0, "", "the firmware's latest chil_probe(4, value)")

    period = Parameter(100e-6, "s", "time between ticks", min=1e-7, max=1, tunable=False)
    adc_bits = Parameter(12, "", "resolution of the ADC", min=1, max=16, tunable=False)
    adc_reference = Parameter(3.3, "V", "full scale of the ADC", min=0.1)
    timer_frequency = Parameter(
        64e6, "Hz", "clock of the PWM timer", min=1, max=1e10, tunable=False
    )

    _running = Local(False, "", "firmware_init has run since the card got power")
