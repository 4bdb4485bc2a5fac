! The twin of script.c. Each name is passed with trailing blanks.
program script
    use, intrinsic :: iso_c_binding
    use sonde_region
    implicit none
    interface
        integer(c_int) function usleep(microseconds) bind(c)
            import
            integer(c_int), value :: microseconds
        end function
        integer(c_int) function fork() bind(c)
            import
        end function
        integer(c_int) function wait(status) bind(c)
            import
            type(c_ptr), value :: status
        end function
        type(c_ptr) function errno_location() bind(c, name="__errno_location")
            import
        end function
    end interface
    character(1000) :: word
    integer :: at

    print "(i0, a)", getpid(), " ."
    flush (6)
    do at = 1, command_argument_count()
        call get_command_argument(at, word)
        select case (word)
        case ("nap")
            if (usleep(20000) /= 0) stop 4
        case ("threads")
            call run_threads()
        case ("chdir")
            call chdir("elsewhere")
        case ("fork")
            if (fork() /= 0) then
                if (wait(c_null_ptr) < 0) stop 4
                exit
            end if
        case default
            call make_call()
        end select
    end do

contains

    subroutine run_threads()
        integer :: round
        !$omp parallel do num_threads(8)
        do round = 1, 16000
            call sonde_region_begin("work")
            call sonde_region_end("work")
        end do
    end subroutine

    subroutine make_call()
        integer(c_int), pointer, volatile :: errno
        call c_f_pointer(errno_location(), errno)
        errno = 33
        if (word(1:1) == "+") call sonde_region_begin(word(2:))
        if (word(1:1) == "-") call sonde_region_end(word(2:))
        if (word == "on") call sonde_counting_on()
        if (word == "off") call sonde_counting_off()
        if (errno /= 33) stop 3
    end subroutine

end program
