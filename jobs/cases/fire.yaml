# SFPE's verification case 8, as FDS's verification guide has it. A quarter of the section is solved.
# Every 30 minutes `centre` reads 18, 99, 190, 300, 411 and 512, and `corner` 815, 923, 985, 1028,
# 1062 and 1089, each to 1 K.
title: A concrete column in the standard fire
temperature_unit: celsius
grid: {cells: [40, 40], size: [0.1, 0.1]}
materials:
  concrete:
    conductivity: {table: [[0, 1.5], [200, 0.7], [1000, 0.5]]}
    density: 2400
    specific_heat: 1000
walls:
  x_max: {convection: 10, radiation: 0.8, ambient: 345*log10(8*t/60 + 1)}
  y_max: {convection: 10, radiation: 0.8, ambient: 345*log10(8*t/60 + 1)}
solve: {end_time: 10800, time_step: 20}
probes:
  centre: [0, 0]
  corner: [0.1, 0.1]
output: {history_interval: 1800}
