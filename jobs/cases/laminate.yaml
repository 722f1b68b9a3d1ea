title: Plies at 45 degrees
grid: {cells: [256, 256], size: [1e-3, 1e-3]}
materials:
  resin: {conductivity: 1}
  fibre: {conductivity: 10}
regions:
  - {material: fibre, where: "sin(2*pi*(x + y)/1e-3 + 0.001) > 0"}
solve: {homogenize: periodic}
