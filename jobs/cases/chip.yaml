title: A job that moves between four cores, under a copper lid
grid:
  origin: [-0.006, -0.007, 0]
  size: [0.024, 0.024, 0.002]
  fit: {fine: [5e-4, 5e-4, 2e-4], coarse: [2e-3, 2e-3, 6e-4], growth: 1.5}
materials:
  copper: {conductivity: 400, density: 8930, specific_heat: 385}
  silicon: {conductivity: 130, density: 2330, specific_heat: 700}
surroundings:
  gap: insulated
regions:
  - {surrounding: gap, box: [[-0.006, 0.018], [-0.007, 0.017], [0, 5e-4]]}
  - {material: silicon, box: [[0, 0.012], [0, 0.010], [0, 5e-4]], spacing: 5e-4}
contacts:
  - {between: [silicon, copper], resistance: 1e-5}   # the paste
walls:
  z_max: {convection: 8000, ambient: 35}
initial: 35
sources:
  - {floorplan: chip.flp, trace: chip.ptrace, interval: 0.02, z: [0, 1e-4]}
solve: {time_step: 0.005, end_time: 0.1}
monitors:
  junction: {max: silicon}
  lid: {mean: copper}
