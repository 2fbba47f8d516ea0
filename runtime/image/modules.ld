/* Keeps the native modules' exports, and so all that they reach. */
SECTIONS { nilpy_optional : { KEEP(*(nilpy_optional)) } } INSERT AFTER .rodata;
