program solver
    use sonde_region
    implicit none
    character(20) :: padded = "inner"
    call add(1)
    call sonde_region_begin("outer")
    call add(20)
    call sonde_region_begin(padded)
    !$omp parallel num_threads(3)
    call add(100)
    !$omp end parallel
    call sonde_counting_off()
    call add(4000)
    call sonde_counting_on()
    call sonde_region_end("inner")
    call sonde_region_end("outer")
contains
    subroutine add(times)
        integer, intent(in) :: times
        double precision, volatile :: total
        integer :: i
        total = 0
        do i = 1, times
            total = total + 1
        end do
    end subroutine
end program
