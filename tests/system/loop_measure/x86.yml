# An invented core, whose numbers are chosen to tell the rules apart.
osaca_version: 0.7.1
micro_architecture: Toy x86
arch_code: TOY
isa: x86
load_latency: {gpr: 4.0, xmm: 5.0, ymm: 7.0}
load_throughput:
- {dst: ymm, base: '*', index: gpr, offset: '*', scale: '*', port_pressure: [[3, '2']]}
load_throughput_default: [[1, '23'], [1, [2D, 3D]]]
store_throughput: []
store_throughput_default: [[1, '4']]
store_throughput_multiplier: {ymm: 2.0}
ports: ['0', 0DV, '1', '2', 2D, '3', 3D, '4', '10']
instruction_forms:
- name: [ADD, sub, cmp]
  operands:
  - {class: immediate, imd: int}
  - &gpr {class: register, name: gpr}
  <<: &simple {latency: 1, throughput: 0.5, port_pressure: [[1, '01']]}
- {name: [movslq, movzbl, imul], operands: [*gpr, *gpr], <<: *simple}
- {name: imulq, operands: [*gpr, *gpr], latency: 9, throughput: 1, port_pressure: [[1, '1']]}
- {name: [sal, sete], operands: [*gpr], <<: *simple}
- name: jne
  operands: [{class: identifier}]
  latency: 0
  throughput: 1
  port_pressure: [[1, ['10']]]
- name: vdivpd
  operands: [&any {class: register, name: '*'}, *any, *any]
  latency: 13
  throughput: 8
  port_pressure: [[1, '0'], [8, [0DV]]]
- name: vdivpd
  operands: [*any, *any, {class: register, name: zmm, mask: true}]
  latency: 20
  throughput: 16
  port_pressure: [[16, [0DV]]]
- {name: [vmovapd], operands: [*any, *any], latency: 0, throughput: 0, port_pressure: []}
- {name: cmpltpd, operands: [*any, *any], <<: *simple}
- name: mov
  operands: [{class: memory, base: gpr, offset: ~, index: ~, scale: 1}, *gpr]
  latency: 6
  throughput: 1
  port_pressure: [[1, '3']]
- {name: popcnt, operands: [*gpr, *gpr], latency: ~, throughput: 2.5, port_pressure: ~}
- {name: neg, operands: [*gpr], latency: 1, port_pressure: [[2, ['01']], [3, 0DV]]}
