! One addition for each of 100,000 iterations, shared among OpenMP threads.
program reduce
    implicit none
    integer :: i
    double precision :: total

    total = 0
    !$omp parallel do reduction(+:total)
    do i = 1, 100000
        total = total + dble(i)
    end do
    print '(f0.1)', total
end program
