; Every form of access, at known offsets in @data. The masks and lengths are arguments, so they are
; measured. main runs `all` twice: with lanes 0, 2 and 3 and a length of 5, then with none and 0.
@data = global [4096 x i8] zeroinitializer, align 64

declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, i32, <4 x i1>, <4 x i32>)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, i32, <4 x i1>)
declare <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr>, i32, <4 x i1>, <4 x i32>)
declare void @llvm.masked.scatter.v4i32.v4p0(<4 x i32>, <4 x ptr>, i32, <4 x i1>)
declare <4 x i32> @llvm.masked.expandload.v4i32(ptr, <4 x i1>, <4 x i32>)
declare void @llvm.masked.compressstore.v4i32(<4 x i32>, ptr, <4 x i1>)
declare <4 x float> @llvm.vp.fadd.v4f32(<4 x float>, <4 x float>, <4 x i1>, i32)
declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)

define void @all(ptr %base, <4 x i1> %mask, i32 %length) {
  %second = getelementptr i64, ptr %base, i64 8
  %before = getelementptr i8, ptr %second, i64 -3
  %odd = load i24, ptr %before, align 1
  store x86_fp80 0xK00000000000000000000, ptr %second
  atomicrmw add ptr %base, i16 1 seq_cst
  cmpxchg ptr %second, i64 1, i64 2 seq_cst seq_cst
  %a = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %base, i32 4, <4 x i1> %mask, <4 x i32> poison)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %a, ptr %second, i32 4,
                                        <4 x i1> <i1 0, i1 1, i1 0, i1 0>)
  %lanes = getelementptr i32, ptr %base, <4 x i32> <i32 30, i32 20, i32 10, i32 30>
  %b = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %lanes, i32 4, <4 x i1> %mask,
                                                     <4 x i32> poison)
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %b, <4 x ptr> %lanes, i32 4,
                                            <4 x i1> <i1 1, i1 1, i1 1, i1 1>)
  %c = call <4 x i32> @llvm.masked.expandload.v4i32(ptr %second, <4 x i1> %mask, <4 x i32> poison)
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %c, ptr %base, <4 x i1> %mask)
  %real = bitcast <4 x i32> %c to <4 x float>
  call <4 x float> @llvm.vp.fadd.v4f32(<4 x float> %real, <4 x float> %real, <4 x i1> %mask, i32 3)
  call void @llvm.memset.p0.i32(ptr %second, i8 0, i32 %length, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %base, ptr %second, i64 7, i1 false)
  ret void
}

@large = global [70000 x i8] zeroinitializer

define i32 @main() {
  call void @all(ptr @data, <4 x i1> <i1 1, i1 0, i1 1, i1 1>, i32 5)
  call void @all(ptr @data, <4 x i1> zeroinitializer, i32 0)
  call void @llvm.memset.p0.i32(ptr @large, i8 0, i32 70000, i1 false)
  %self = load ptr, ptr addrspace(257) null
  ret i32 0
}
