! Regions of interest for Sonde. Compile this file with the program; it needs only libc.
!
!     use sonde_region
!     call sonde_region_begin("solve")    ! what all threads do from here is counted under "solve"
!     call sonde_region_end("solve")
!     call sonde_counting_off()           ! nothing is counted from here
!     call sonde_counting_on()
!     call sonde_tag_data(c_loc(grid), "grid")    ! --objects shows the array by this name
!     call sonde_tag_range(c_loc(grid(1, 2)), bytes, "halo")
!
! An address may also be an integer, from loc(), which needs no TARGET attribute.
! The rules and SONDE_REGION_LOG are those of region.h. Trailing blanks are not part of a name.
! The log's times are kept apart from those of C code in the same program.
module sonde_region
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: sonde_region_begin, sonde_region_end, sonde_counting_on, sonde_counting_off
    public :: sonde_tag_data, sonde_tag_range

    integer(c_int), parameter :: sonde_prctl = int(z'534f4e44', c_int)
    integer(c_long), parameter :: ask_probe = 0, ask_begin = 1, ask_end = 2, ask_on = 3, ask_off = 4
    integer(c_long), parameter :: ask_tag = 5
    integer, parameter :: idle = 0, counted = 1, timed = 2, unknown = 3
    integer, parameter :: name_max = 255, path_max = 4096, bucket_count = 256
    integer(c_int64_t), parameter :: giga = 1000000000
    character, parameter :: tab = achar(9), newline = achar(10)

    type :: region_timer
        type(region_timer), pointer :: next_in_bucket => null()
        integer(c_int64_t) :: nanoseconds = 0, opened_at = 0, entries = 0, depth = 0
        character(name_max) :: name = ""
    end type

    type :: timer_list
        type(region_timer), pointer :: first => null()
    end type

    integer, volatile, save :: mode = unknown
    integer(c_int64_t), save :: lock(8) = 0 ! room for a pthread_mutex_t; all zeros is unlocked
    type(timer_list), save :: buckets(bucket_count)
    character(path_max), save :: pattern = "", first_directory = ""

    interface sonde_tag_data
        module procedure tag_at_pointer, tag_at_integer
    end interface

    interface sonde_tag_range
        module procedure tag_range_at_pointer, tag_range_at_integer
    end interface

    interface
        integer(c_int) function prctl(option, request, name, length, range) bind(c)
            import
            integer(c_int), value :: option
            integer(c_long), value :: request, length
            type(c_ptr), value :: range
            character(kind=c_char), intent(in) :: name(*)
        end function
        type(c_ptr) function errno_location() bind(c, name="__errno_location")
            import
        end function
        type(c_ptr) function secure_getenv(name) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*)
        end function
        type(c_ptr) function c_getcwd(buffer, size) bind(c, name="getcwd")
            import
            character(kind=c_char), intent(out) :: buffer(*)
            integer(c_size_t), value :: size
        end function
        integer(c_int) function c_getpid() bind(c, name="getpid")
            import
        end function
        integer(c_int) function pthread_mutex_lock(mutex) bind(c)
            import
            integer(c_int64_t), intent(inout) :: mutex(*)
        end function
        integer(c_int) function pthread_mutex_unlock(mutex) bind(c)
            import
            integer(c_int64_t), intent(inout) :: mutex(*)
        end function
        integer(c_int) function pthread_atfork(before, in_parent, in_child) bind(c)
            import
            type(c_funptr), value :: before, in_parent, in_child
        end function
        integer(c_int) function atexit(hook) bind(c)
            import
            type(c_funptr), value :: hook
        end function
        type(c_ptr) function fopen(path, how) bind(c)
            import
            character(kind=c_char), intent(in) :: path(*), how(*)
        end function
        integer(c_int) function fputs(text, file) bind(c)
            import
            character(kind=c_char), intent(in) :: text(*)
            type(c_ptr), value :: file
        end function
        integer(c_int) function fclose(file) bind(c)
            import
            type(c_ptr), value :: file
        end function
        subroutine perror(text) bind(c)
            import
            character(kind=c_char), intent(in) :: text(*)
        end subroutine
    end interface

contains

    ! Whatever threads may call is recursive, which keeps its variables on the stack.

    recursive subroutine sonde_region_begin(name)
        character(*), intent(in) :: name
        if (mode /= idle) call make_request(ask_begin, name)
    end subroutine

    recursive subroutine sonde_region_end(name)
        character(*), intent(in) :: name
        if (mode /= idle) call make_request(ask_end, name)
    end subroutine

    recursive subroutine sonde_counting_on()
        if (mode /= idle) call make_request(ask_on, "")
    end subroutine

    recursive subroutine sonde_counting_off()
        if (mode /= idle) call make_request(ask_off, "")
    end subroutine

    recursive subroutine tag_at_pointer(address, name)
        type(c_ptr), intent(in) :: address
        character(*), intent(in) :: name
        call tag_at_integer(transfer(address, 0_c_intptr_t), name)
    end subroutine

    recursive subroutine tag_at_integer(address, name)
        integer(c_intptr_t), intent(in) :: address
        character(*), intent(in) :: name
        if (mode /= idle) call make_tag(address, 0_c_size_t, name)
    end subroutine

    recursive subroutine tag_range_at_pointer(address, bytes, name)
        type(c_ptr), intent(in) :: address
        integer(c_size_t), intent(in) :: bytes
        character(*), intent(in) :: name
        call tag_range_at_integer(transfer(address, 0_c_intptr_t), bytes, name)
    end subroutine

    recursive subroutine tag_range_at_integer(address, bytes, name)
        integer(c_intptr_t), intent(in) :: address
        integer(c_size_t), intent(in) :: bytes
        character(*), intent(in) :: name
        if (mode /= idle .and. bytes > 0) call make_tag(address, bytes, name)
    end subroutine

    recursive subroutine make_tag(address, bytes, name)
        integer(c_intptr_t), value :: address
        integer(c_size_t), value :: bytes
        character(*), intent(in) :: name
        integer(c_int64_t), target :: range(2)
        integer(c_int) :: ignored
        if (mode == unknown) call request_slowly(ask_probe, "")
        if (mode /= counted) return
        range = [integer(c_int64_t) :: address, bytes]
        ignored = prctl(sonde_prctl, ask_tag, name, len_trim(name, c_long), c_loc(range))
    end subroutine

    recursive subroutine make_request(request, name)
        integer(c_long), value :: request
        character(*), intent(in) :: name
        integer(c_int) :: ignored
        if (mode /= counted) then
            call request_slowly(request, name)
            if (mode /= counted) return
        end if
        ignored = prctl(sonde_prctl, request, name, len_trim(name, c_long), c_null_ptr)
    end subroutine

    ! The first call, and every call that is timed.
    recursive subroutine request_slowly(request, name)
        integer(c_long), value :: request
        character(*), intent(in) :: name
        integer(c_int), pointer, volatile :: errno
        integer(c_int) :: saved_errno, ignored
        call c_f_pointer(errno_location(), errno)
        saved_errno = errno
        ignored = pthread_mutex_lock(lock)
        if (mode == unknown) call probe()
        if (mode == timed .and. name /= "") & ! a log line needs a name
            call time_region(request, name(:min(len_trim(name), name_max)))
        ignored = pthread_mutex_unlock(lock)
        errno = saved_errno
    end subroutine

    ! From here on, the lock is held.

    subroutine probe()
        integer(c_int) :: ignored
        if (prctl(sonde_prctl, ask_probe, "", 0_c_long, c_null_ptr) == 0) then
            mode = counted
            return
        end if
        if (c_associated(secure_getenv("SONDE_REGION_LOG"//c_null_char))) &
            call get_environment_variable("SONDE_REGION_LOG", pattern)
        if (pattern == "") then
            mode = idle
            return
        end if
        if (c_associated(c_getcwd(first_directory, int(path_max, c_size_t)))) &
            first_directory(index(first_directory, c_null_char):) = "/"
        ignored = pthread_atfork(c_null_funptr, c_null_funptr, c_funloc(forget_parent))
        ignored = atexit(c_funloc(write_log))
        mode = timed
    end subroutine

    integer(c_int64_t) function now()
        integer(c_int64_t) :: ticks, rate
        call system_clock(ticks, rate)
        now = ticks / rate * giga + mod(ticks, rate) * giga / rate
    end function

    function find_timer(name) result(timer)
        character(*), intent(in) :: name
        type(region_timer), pointer :: timer
        integer :: at, bucket
        bucket = 1
        do at = 1, len_trim(name)
            bucket = 1 + modulo(bucket * 31 + ichar(name(at:at)), bucket_count)
        end do
        timer => buckets(bucket)%first
        do while (associated(timer))
            if (timer%name(:len(name)) == name .and. timer%name(len(name) + 1:) == "") return
            timer => timer%next_in_bucket
        end do
        allocate (timer)
        timer%name = name
        timer%next_in_bucket => buckets(bucket)%first
        buckets(bucket)%first => timer
    end function

    subroutine time_region(request, name)
        integer(c_long), value :: request
        character(*), intent(in) :: name
        type(region_timer), pointer :: timer
        timer => find_timer(name)
        if (request == ask_begin) then
            timer%depth = timer%depth + 1
            if (timer%depth > 1) return
            timer%entries = timer%entries + 1
            timer%opened_at = now()
        else if (timer%depth > 0) then
            timer%depth = timer%depth - 1
            if (timer%depth == 0) timer%nanoseconds = timer%nanoseconds + now() - timer%opened_at
        end if
    end subroutine

    ! A child logs only the regions that it opens itself.
    subroutine forget_parent() bind(c, name="")
        lock = 0 ! its holder was not forked
        buckets = timer_list()
    end subroutine

    ! By hand, because the program may be exiting from inside an I/O statement.
    function decimal(number, least_digits) result(text)
        integer(c_int64_t), value :: number
        integer, value :: least_digits
        character(20) :: text
        text = ""
        do while (number > 0 .or. len_trim(text) < least_digits)
            text = achar(iachar("0") + mod(number, 10_c_int64_t))//text(:len(text) - 1)
            number = number / 10
        end do
    end function

    function mpi_rank() result(text)
        character(20), parameter :: variables(4) = [character(20) :: &
            "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"]
        character(10) :: text
        integer :: at, status
        do at = 1, size(variables)
            call get_environment_variable(trim(variables(at)), text, status=status)
            if (status == 0 .and. text /= "" .and. verify(trim(text), "0123456789") == 0) return
        end do
        text = "0"
    end function

    subroutine expand_path(path)
        character(:), allocatable, intent(out) :: path
        integer :: at
        path = ""
        if (pattern(1:1) /= "/") path = trim(first_directory)
        at = 1
        do while (at <= len_trim(pattern))
            select case (pattern(at:min(at + 1, path_max)))
            case ("%p")
                path = path//trim(decimal(int(c_getpid(), c_int64_t), 1))
            case ("%r")
                path = path//trim(mpi_rank())
            case ("%%")
                path = path//"%"
            case default
                path = path//pattern(at:at)
                at = at - 1
            end select
            at = at + 2
        end do
    end subroutine

    ! One write for each call, so that processes can share the file.
    logical function append(path, text)
        character(*), intent(in) :: path, text
        type(c_ptr) :: file
        file = fopen(path//c_null_char, "ae"//c_null_char)
        append = c_associated(file)
        if (.not. append) return
        append = fputs(text//c_null_char, file) >= 0
        if (fclose(file) /= 0) append = .false.
    end function

    logical function write_timer(path, timer, ended_at)
        character(*), intent(in) :: path
        type(region_timer), intent(in) :: timer
        integer(c_int64_t), value :: ended_at
        character(:), allocatable :: name, comment
        integer(c_int64_t) :: nanoseconds
        integer :: at
        name = trim(timer%name)
        do at = 1, len(name)
            if (name(at:at) < " " .or. name(at:at) == achar(127)) name(at:at) = "?"
        end do
        nanoseconds = timer%nanoseconds
        comment = ""
        if (timer%depth > 0) then
            nanoseconds = nanoseconds + ended_at - timer%opened_at
            comment = "# still open at exit: "//name//newline
        end if
        write_timer = append(path, comment//trim(decimal(nanoseconds / giga, 1))//"."// &
                             trim(decimal(mod(nanoseconds, giga), 9))//tab// &
                             trim(decimal(timer%entries, 1))//tab//name//newline)
    end function

    logical function write_timers(path)
        character(*), intent(in) :: path
        type(region_timer), pointer :: timer
        integer(c_int64_t) :: ended_at
        integer :: bucket
        ended_at = now()
        write_timers = .true.
        do bucket = 1, bucket_count
            timer => buckets(bucket)%first
            do while (associated(timer) .and. write_timers)
                if (timer%entries > 0) write_timers = write_timer(path, timer, ended_at)
                timer => timer%next_in_bucket
            end do
        end do
    end function

    ! Runs at exit, and takes the lock itself.
    subroutine write_log() bind(c, name="")
        character(:), allocatable :: path
        integer(c_int) :: ignored
        ignored = pthread_mutex_lock(lock)
        call expand_path(path)
        if (.not. write_timers(path)) &
            call perror("sonde: cannot write the region log '"//path//"'"//c_null_char)
        ignored = pthread_mutex_unlock(lock)
    end subroutine

end module
