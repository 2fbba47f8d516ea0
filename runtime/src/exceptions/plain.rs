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
    BaseException => BaseExceptionGroup "BaseExceptionGroup", GeneratorExit "GeneratorExit", KeyboardInterrupt "KeyboardInterrupt", SystemExit "SystemExit";
    Exception => ArithmeticError "ArithmeticError", AssertionError "AssertionError", AttributeError "AttributeError", BufferError "BufferError", EOFError "EOFError", ImportError "ImportError", LookupError "LookupError", MemoryError "MemoryError", NameError "NameError", OSError "OSError", ReferenceError "ReferenceError", RuntimeError "RuntimeError", StopAsyncIteration "StopAsyncIteration", StopIteration "StopIteration", SyntaxError "SyntaxError", SystemError "SystemError", TypeError "TypeError", ValueError "ValueError", Warning "Warning";
    ArithmeticError => FloatingPointError "FloatingPointError", OverflowError "OverflowError", ZeroDivisionError "ZeroDivisionError";
    Warning => BytesWarning "BytesWarning", DeprecationWarning "DeprecationWarning", EncodingWarning "EncodingWarning", FutureWarning "FutureWarning", ImportWarning "ImportWarning", PendingDeprecationWarning "PendingDeprecationWarning", ResourceWarning "ResourceWarning", RuntimeWarning "RuntimeWarning", SyntaxWarning "SyntaxWarning", UnicodeWarning "UnicodeWarning", UserWarning "UserWarning";
    OSError => BlockingIOError "BlockingIOError", ChildProcessError "ChildProcessError", ConnectionError "ConnectionError", FileExistsError "FileExistsError", FileNotFoundError "FileNotFoundError", InterruptedError "InterruptedError", IsADirectoryError "IsADirectoryError", NotADirectoryError "NotADirectoryError", PermissionError "PermissionError", ProcessLookupError "ProcessLookupError", TimeoutError "TimeoutError";
    SyntaxError => IndentationError "IndentationError";
    LookupError => IndexError "IndexError", KeyError "KeyError";
    ImportError => ModuleNotFoundError "ModuleNotFoundError";
    RuntimeError => NotImplementedError "NotImplementedError", RecursionError "RecursionError";
    NameError => UnboundLocalError "UnboundLocalError";
    ValueError => UnicodeError "UnicodeError";
    ConnectionError => BrokenPipeError "BrokenPipeError", ConnectionAbortedError "ConnectionAbortedError", ConnectionRefusedError "ConnectionRefusedError", ConnectionResetError "ConnectionResetError";
    IndentationError => TabError "TabError";
    UnicodeError => UnicodeDecodeError "UnicodeDecodeError", UnicodeEncodeError "UnicodeEncodeError", UnicodeTranslateError "UnicodeTranslateError";
}
