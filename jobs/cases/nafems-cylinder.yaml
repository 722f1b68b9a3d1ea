title: NAFEMS, a cylinder heated on a band of its bore
grid: {cells: [40, 70], size: [0.08, 0.14], origin: [0.02, 0], coordinates: cylindrical}
materials:
  steel: {conductivity: 52}
walls:
  all: {temperature: 273.15}
  x_min: {flux: 5e5 * (y > 0.04) * (y < 0.10)}
probes:
  reference: [0.04, 0.04]
