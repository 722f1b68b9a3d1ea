# Code_Aster's TTNL02, whose exact answer is Neumann's. At 6 s the front is at 11.188 mm, and the
# probes read 616.46 and 694.07.
title: Aluminium freezing from a cold wall
grid: {cells: [400], size: [0.1]}
materials:
  aluminium:
    conductivity: "T < 660 ? 210 : 95"
    density: 2500
    specific_heat: "T < 660 ? 1200 : 1032"
    melting: {solidus: 660, liquidus: 660, latent_heat: 432192}
initial: 740
walls:
  x_min: {temperature: 580}
solve: {end_time: 6, time_step: 0.05}
probes:
  solid: [0.005]
  liquid: [0.02]
