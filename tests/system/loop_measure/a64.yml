# An invented core, whose numbers are chosen to tell the rules apart.
arch_code: toy64
isa: AArch64
p_index_latency: 2
ports: ['0', '1', '2', '3']
instruction_forms:
- name: fadd
  operands: [&vd {class: register, prefix: v, shape: d, width: '*'}, *vd, *vd]
  latency: 6
  port_pressure: [[1, '01']]
- name: fadd
  operands: [&z {class: register, prefix: z, shape: '*'}, {class: register, prefix: p}, *z, *z]
  latency: 9
  port_pressure: [[1, '0']]
- name: ldr
  operands:
  - &q {class: register, prefix: q}
  - {class: memory, base: x, offset: '*', index: '*', scale: '*', post_indexed: false}
  latency: 4
  port_pressure: [[1, '2']]
- name: ldr
  operands: [*q, {class: memory, base: x, offset: ~, index: ~, scale: 1, post-indexed: true}]
  latency: 4
  port_pressure: [[1, '2'], [1, '3']]
- name: [cmp, mov]
  operands: [&x {class: register, prefix: x}, *x]
  latency: 1
  port_pressure: [[1, '3']]
- name: add
  operands: [*x, *x, *x]
  latency: 3
  port_pressure: [[1, '3']]
- {name: bne, operands: [{class: identifier}], latency: 0, port_pressure: [[1, '1']]}
