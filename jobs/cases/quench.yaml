# A steel bar of 25 mm, from 850 °C into water. A film of steam holds it hot until the surface
# reaches about 600 °C; then the film breaks down, and h rises a hundredfold.
title: A bar quenched in water
temperature_unit: celsius
parameters: {radius: 0.0125, bath: 30}
grid: {cells: [50], size: radius, coordinates: cylindrical}
materials:
  steel: {conductivity: 14.6 + 0.0127*T, density: 7900, specific_heat: 580}
walls:
  x_max: {convection: {table: boiling.csv, of: T}, radiation: 0.8, ambient: bath}
initial: 850
solve: {time_step: 0.1, end_time: 80}
probes:
  core: [0]
  surface: [radius]
monitors:
  heat: {heat_flow: x_max}
