; One function for each counting rule. test_ir_count.py has the counts. All of it runs on any CPU,
; since code generation spells out what the CPU lacks.

@data = global [64 x double] zeroinitializer, align 64
@word = global i32 0

define <4 x double> @fused(<4 x double> %a, float %b) {
  %c = call <4 x double> @llvm.fmuladd.v4f64(<4 x double> %a, <4 x double> %a, <4 x double> %a)
  %d = call float @llvm.fma.f32(float %b, float %b, float %b)
  ret <4 x double> %c
}

define double @mathematics(<2 x double> %a, double %b) {
  %c = call <2 x double> @llvm.sqrt.v2f64(<2 x double> %a)
  %d = call double @llvm.maxnum.f64(double %b, double 1.0)
  %e = call double @llvm.fabs.f64(double %d)
  %f = fneg double %e
  %g = call double @llvm.floor.f64(double %f)
  %h = call double @cos(double %g)
  %i = fcmp olt double %h, %b
  ret double %h
}

define double @constrained(double %a) strictfp {
  %b = call double @llvm.experimental.constrained.fmuladd.f64(double %a, double %a, double %a,
      metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %b
}

define double @reductions(<8 x double> %a, double %start) {
  %b = call double @llvm.vector.reduce.fadd.v8f64(double %start, <8 x double> %a)
  %c = call reassoc double @llvm.vector.reduce.fadd.v8f64(double -0.0, <8 x double> %a)
  %d = call double @llvm.vector.reduce.fmax.v8f64(<8 x double> %a)
  ret double %b
}

define void @masked(<4 x i1> %mask) {
  %a = call <4 x double> @llvm.masked.load.v4f64.p0(ptr @data, i32 8, <4 x i1> %mask,
      <4 x double> zeroinitializer)
  call void @llvm.masked.store.v4f64.p0(<4 x double> %a, ptr @data, i32 8,
      <4 x i1> <i1 1, i1 0, i1 0, i1 0>)
  ret void
}

define void @packed(<4 x i1> %mask) {
  %a = call <4 x i16> @llvm.masked.expandload.v4i16(ptr @data, <4 x i1> %mask,
      <4 x i16> zeroinitializer)
  call void @llvm.masked.compressstore.v4i16(<4 x i16> %a, ptr @data, <4 x i1> %mask)
  ret void
}

define void @gathered(<4 x i1> %mask) {
  %places = getelementptr double, ptr @data, <4 x i64> <i64 7, i64 0, i64 40, i64 3>
  %a = call <4 x float> @llvm.masked.gather.v4f32.v4p0(<4 x ptr> %places, i32 4, <4 x i1> %mask,
      <4 x float> zeroinitializer)
  call void @llvm.masked.scatter.v4f32.v4p0(<4 x float> %a, <4 x ptr> %places, i32 4,
      <4 x i1> <i1 1, i1 1, i1 1, i1 1>)
  ret void
}

define <4 x double> @predicated(<4 x double> %a, <4 x i1> %mask, i32 %length) {
  %b = call <4 x double> @llvm.vp.fmul.v4f64(<4 x double> %a, <4 x double> %a, <4 x i1> %mask,
      i32 %length)
  ret <4 x double> %b
}

define void @atomics() {
  %a = atomicrmw add ptr @word, i32 1 seq_cst
  %b = atomicrmw fadd ptr @data, double 1.0 monotonic
  %c = cmpxchg ptr @word, i32 99, i32 0 seq_cst seq_cst
  %d = load atomic i32, ptr @word acquire, align 4
  fence seq_cst
  ret void
}

define void @routines(i64 %length) {
  call void @llvm.memset.p0.i64(ptr @data, i8 0, i64 %length, i1 0)
  call void @llvm.memmove.p0.p0.i64(ptr @data, ptr @data, i64 24, i1 0)
  ret void
}

define i32 @relative(i32 %offset) {
  %a = call ptr @llvm.load.relative.i32(ptr @data, i32 %offset)
  ret i32 0
}

; For n from 0 to 9: 0 and 1 take the switch's cases, and the other eight its default.
define void @terminators() {
entry:
  br label %loop
loop:
  %n = phi i32 [0, %entry], [%next, %latch]
  switch i32 %n, label %latch [i32 0, label %zero
                               i32 1, label %one]
zero:
  br label %latch
one:
  br label %latch
latch:
  %next = add i32 %n, 1
  %more = icmp ult i32 %next, 10
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  call <4 x double> @fused(<4 x double> zeroinitializer, float 1.0)
  call double @mathematics(<2 x double> zeroinitializer, double 2.0)
  call double @constrained(double 2.0)
  call double @reductions(<8 x double> zeroinitializer, double 1.0)
  call void @masked(<4 x i1> <i1 1, i1 0, i1 1, i1 1>)
  call void @masked(<4 x i1> zeroinitializer)
  call void @packed(<4 x i1> <i1 0, i1 1, i1 1, i1 0>)
  call void @gathered(<4 x i1> <i1 1, i1 0, i1 1, i1 1>)
  call <4 x double> @predicated(<4 x double> zeroinitializer, <4 x i1> <i1 1, i1 0, i1 1, i1 1>,
      i32 3)
  call void @atomics()
  call void @routines(i64 100)
  call void @routines(i64 7)
  call i32 @relative(i32 8)
  call void @terminators()
  ret i32 0
}

declare double @cos(double)
