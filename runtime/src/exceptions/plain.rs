//! The exceptions that add nothing to their base.

use super::*;

/// Declares exception classes with no members or methods of their own: `Base => Name "module.Name", ...;`.
#[macro_export]
macro_rules! declare_exceptions {
    ($($base:path => $($class:ident $name:literal),+;)+) => {$($(
        pub struct $class;

        #[$crate::prelude::class($name, base = $base, members(), subclassable)]
        impl $class {}
    )+)+};
}

declare_exceptions! {
    BaseException => GeneratorExit "GeneratorExit", KeyboardInterrupt "KeyboardInterrupt";
    Exception => ArithmeticError "ArithmeticError", AssertionError "AssertionError", BufferError "BufferError",
        EOFError "EOFError", LookupError "LookupError", MemoryError "MemoryError", ReferenceError "ReferenceError",
        RuntimeError "RuntimeError", StopAsyncIteration "StopAsyncIteration", SystemError "SystemError",
        TypeError "TypeError", ValueError "ValueError", Warning "Warning";
    ArithmeticError => FloatingPointError "FloatingPointError", OverflowError "OverflowError",
        ZeroDivisionError "ZeroDivisionError";
    Warning => BytesWarning "BytesWarning", DeprecationWarning "DeprecationWarning",
        EncodingWarning "EncodingWarning", FutureWarning "FutureWarning", ImportWarning "ImportWarning",
        PendingDeprecationWarning "PendingDeprecationWarning", ResourceWarning "ResourceWarning",
        RuntimeWarning "RuntimeWarning", SyntaxWarning "SyntaxWarning", UnicodeWarning "UnicodeWarning",
        UserWarning "UserWarning";
    OSError => BlockingIOError "BlockingIOError", ChildProcessError "ChildProcessError",
        ConnectionError "ConnectionError", FileExistsError "FileExistsError", FileNotFoundError "FileNotFoundError",
        InterruptedError "InterruptedError", IsADirectoryError "IsADirectoryError",
        NotADirectoryError "NotADirectoryError", PermissionError "PermissionError",
        ProcessLookupError "ProcessLookupError", TimeoutError "TimeoutError";
    SyntaxError => IndentationError "IndentationError";
    LookupError => IndexError "IndexError";
    ImportError => ModuleNotFoundError "ModuleNotFoundError";
    RuntimeError => NotImplementedError "NotImplementedError", RecursionError "RecursionError";
    NameError => UnboundLocalError "UnboundLocalError";
    ValueError => UnicodeError "UnicodeError";
    ConnectionError => BrokenPipeError "BrokenPipeError", ConnectionAbortedError "ConnectionAbortedError",
        ConnectionRefusedError "ConnectionRefusedError", ConnectionResetError "ConnectionResetError";
    IndentationError => TabError "TabError";
}
