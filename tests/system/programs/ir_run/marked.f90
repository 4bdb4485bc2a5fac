program marked
    use sonde_region
    implicit none
    real(8), volatile :: total
    integer :: i
    total = 0
    call sonde_region_begin("solve")
    do i = 1, 100
        total = total + 1
    end do
    call sonde_region_end("solve")
end program
