# Wilson, Rydin and Orivuori's nonlinear benchmark (Nuclear Technology 82, 1988), in one dimension.
# `face` reads 0.1711, 0.3297 and 0.5014 at t = 0.025, 0.1 and 0.25.
title: A heated bar whose conductivity and capacity rise with temperature
grid: {cells: [300], size: [3]}
materials:
  bar: {conductivity: 1 + 0.5*T, density: 1, specific_heat: 1 + 0.5*T}
walls:
  x_min: {flux: 1}
  x_max: {temperature: 1}
solve: {end_time: 0.25, time_step: 0.005}
probes:
  face: [0]
