module state
    real(8), volatile :: weights(30)
end module

program arrays
    use, intrinsic :: iso_c_binding
    use sonde_region
    use state
    real(8), allocatable, volatile, target :: grid(:, :), work(:)
    integer :: i
    allocate (grid(100, 20)) ! @grid
    allocate (work(50))
    call sonde_tag_data(c_loc(work), "work  ")
    call sonde_tag_range(loc(grid(1, 2)), 800_c_size_t, "column")
    do i = 1, 30
        weights(i) = i
        work(i) = weights(i)
        grid(i, 1) = 1
        grid(i, 2) = 2
        grid(i, 3) = 3
    end do
    deallocate (grid, work)
end program
