module vectors
contains
  ! Two flops an element.
  subroutine axpy(a, x, y)
    real(8), intent(in) :: a, x(:)
    real(8), intent(inout) :: y(:)
    y = y + a * x
  end subroutine
end module
