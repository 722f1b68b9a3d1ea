# A cable of 100 mm whose axis lies 1 m deep. The shape factor gives 2 pi k / acosh(2 z / D), which is
# 102.21 W/m for these 50 K. The half with x > 0 is solved, so `cable` has half of that.
title: A buried cable
grid:
  size: [40, 40]
  origin: [0, -40]
  fit: {fine: 0.001, coarse: 4, growth: 1.15}
materials:
  soil: {conductivity: 1.2}
surroundings:
  cable: {temperature: 60}
regions:
  - {material: soil, box: [[0, 0.05], [-1.05, -0.95]], spacing: 0.001} # fine cells for the next
  - {surrounding: cable, where: x^2 + (y + 1)^2 < 0.05^2}
walls:
  y_max: {temperature: 10}
