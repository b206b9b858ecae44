format: 1
product: Stored contactor
components: {mechanics: mechanics3}
set: {mechanics.anchor_mass: 0.51 kg}
variants:
  mechanics3: {mechanics.roof_damping: 500}
