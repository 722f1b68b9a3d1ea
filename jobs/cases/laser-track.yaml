title: NIST AM-Bench 2018-02 B, a laser track on IN625
# The half with y > 0. Beam and properties are those of AdditiveFOAM's calibration.
grid: {cells: [130, 20, 15], spacing: 10e-6, origin: [-150e-6, 0, -150e-6]}
parameters: {P: 179.2, v: 0.8}
materials:
  in625:
    conductivity: 8.275 + 0.01472*T
    density: 7570
    specific_heat: {table: [[0, 579], [1410, 579], [1620, 751], [5000, 751]]}
    melting: {solidus: 1410, liquidus: 1620, latent_heat: 2.1754e5}
initial: 298
sources:
  - beam:
      path: [[0, 0.001, 0, 0, P, v]]   # Mode X Y Z Power Parameter
      absorption: 0.33
      sigma: [42.5e-6, 42.5e-6, 15e-6]
solve: {method: explicit, end_time: 0.001/v}
monitors:
  pool: {extent_above: 1620}
  mushy: {extent_above: 1410}
output: {peak: true, solidification: true}
