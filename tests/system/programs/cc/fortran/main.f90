! 10 calls on 1,000 elements: 20,000 flops.
program main
  use vectors
  real(8) :: x(1000), y(1000)
  integer :: step
  x = 1
  y = 0
  do step = 1, 10
    call axpy(3d0, x, y)
  end do
  print '(i0)', int(y(1000))
end program
