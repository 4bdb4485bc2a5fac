! Rank r makes (r + 1) * 100,000 additions in add_up, and rank 0 prints the sum of all.
subroutine add_up(count, total) bind(c)
    use iso_c_binding
    implicit none
    integer(c_int), value :: count
    real(c_double), intent(out) :: total
    integer :: i

    total = 0
    do i = 1, count
        total = total + 1
    end do
end subroutine

program uneven
    use mpi
    implicit none
    interface
        subroutine add_up(count, total) bind(c)
            use iso_c_binding
            integer(c_int), value :: count
            real(c_double), intent(out) :: total
        end subroutine
    end interface
    integer :: rank, error
    double precision :: part, total

    call mpi_init(error)
    call mpi_comm_rank(mpi_comm_world, rank, error)
    call add_up((rank + 1) * 100000, part)
    call mpi_reduce(part, total, 1, mpi_double_precision, mpi_sum, 0, mpi_comm_world, error)
    if (rank == 0) print '(i0)', int(total)
    call mpi_finalize(error)
end program
