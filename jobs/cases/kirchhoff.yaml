# Arpaci, Conduction Heat Transfer, 1966. By Kirchhoff's transformation, `hottest` is 87.0828693.
title: A heated slab whose conductivity rises with temperature
grid: {cells: [200], size: [10]}
materials:
  slab: {conductivity: 2*(1 + 0.01*T)}
sources:
  - {power_density: 5}
walls:
  x_max: {temperature: 0}
probes:
  hottest: [0]
