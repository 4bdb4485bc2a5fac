; Seven additions in two iterations of four lanes. The lane mask is made only after the loop.
@sums = global <4 x double> zeroinitializer

define i32 @main() {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi <4 x double> [ zeroinitializer, %entry ], [ %new, %loop ]
  %new = fadd <4 x double> %old, <double 1.0, double 1.0, double 1.0, double 1.0>
  %next = add i64 %index, 4
  %is_done = icmp eq i64 %next, 8
  br i1 %is_done, label %end, label %loop
end:
  %mask = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i64(i64 %index, i64 7)
  %last = select <4 x i1> %mask, <4 x double> %new, <4 x double> %old
  store <4 x double> %last, ptr @sums
  ret i32 0
}
