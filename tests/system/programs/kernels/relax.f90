! relax does 3*(n-2) flops a call, and total n.
module physics
    implicit none
contains
    subroutine relax(new, old, n)
        integer, intent(in) :: n
        double precision, intent(inout) :: new(n)
        double precision, intent(in) :: old(n)
        integer :: i
        !$omp parallel do
        do i = 2, n - 1
            new(i) = 0.3d0*(old(i - 1) + old(i) + old(i + 1))
        end do
    end subroutine
end module

real function total(values, n)
    integer, intent(in) :: n
    double precision, intent(in) :: values(n)
    integer :: i
    total = 0
    do i = 1, n
        total = total + real(values(i))
    end do
end function

program heat
    use physics
    implicit none
    double precision :: a(1001) = 1, b(1001) = 1
    real, external :: total
    integer :: step
    do step = 1, 5
        call relax(a, b, 1001)
        call relax(b, a, 1001)
    end do
    print *, total(a, 1001)
end program
