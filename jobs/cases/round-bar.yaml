title: A quenched steel bar
grid: {cells: [50], size: [0.025], coordinates: cylindrical}
materials:
  steel: {conductivity: 30, density: 7850, specific_heat: 650}
walls:
  x_max: {convection: 500, ambient: 30}
initial: 850
solve: {end_time: 200, time_step: 1}
probes:
  core: [0]
  surface: [0.025]
