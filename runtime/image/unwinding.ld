/* Nothing unwinds, and debuggers follow the frame pointers. The C start-up files refer to their own tables. */
SECTIONS { /DISCARD/ : { EXCLUDE_FILE(*crtbegin*.o *crtend*.o) *(.eh_frame .gcc_except_table*) } } INSERT AFTER .rodata;
