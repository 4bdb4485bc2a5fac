/* COUNT functions, each called once. Function n is a loop of n % 100 + 1 turns, so it runs
 * 2 * (n % 100) + 4 instructions. */
    .altmacro
    .macro define number
    .text 0
    call function_\number
    .text 1
    .type function_\number, @function
function_\number:
    mov $(\number - \number / 100 * 100 + 1), %ecx
1:  dec %ecx
    jnz 1b
    ret
    .size function_\number, . - function_\number
    .endm

    .text 0
    .globl _start
    .type _start, @function
_start:
    .set number, 0
    .rept COUNT
    define %number
    .set number, number + 1
    .endr
    .text 0
    mov $60, %eax
    xor %edi, %edi
    syscall
    .size _start, . - _start
