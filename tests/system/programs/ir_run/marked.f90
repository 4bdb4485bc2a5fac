program marked
    use sonde_region
    implicit none
    real(8) :: total
    integer :: i
    total = command_argument_count()
    call sonde_region_begin("solve")
    do i = 1, 100
        total = total + 0.1d0
    end do
    call sonde_region_end("solve")
    print *, total
end program
