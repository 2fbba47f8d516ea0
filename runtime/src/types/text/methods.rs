//! The methods that all three types have, declared for each as `METHODS`.

macro_rules! declare {
    ($($module:ident: $type:ident),+) => {$(
        pub mod $module {
            use crate::prelude::*;
            use crate::types::text::{Recasing, Side, Text, Window};
            use crate::unicode::{Case, Property};

            #[methods(METHODS)]
            impl $type {
                #[counted_errors]
                fn find(this: Text, sub: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<i64> {
                    Ok(this.find(Side::Left, sub, Window::new(start, end)?)?.map_or(-1, |at| at as i64))
                }

                #[counted_errors]
                fn rfind(this: Text, sub: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<i64> {
                    Ok(this.find(Side::Right, sub, Window::new(start, end)?)?.map_or(-1, |at| at as i64))
                }

                #[counted_errors]
                fn index(this: Text, sub: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<usize> {
                    this.index(Side::Left, sub, Window::new(start, end)?)
                }

                #[counted_errors]
                fn rindex(this: Text, sub: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<usize> {
                    this.index(Side::Right, sub, Window::new(start, end)?)
                }

                #[counted_errors]
                fn count(this: Text, sub: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<usize> {
                    this.count(sub, Window::new(start, end)?)
                }

                #[counted_errors]
                fn startswith(this: Text, prefix: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<bool> {
                    this.has_affix(Side::Left, prefix, Window::new(start, end)?)
                }

                #[counted_errors]
                fn endswith(this: Text, suffix: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<bool> {
                    this.has_affix(Side::Right, suffix, Window::new(start, end)?)
                }

                fn removeprefix(this: Text, prefix: &Value) -> PyResult {
                    this.without_affix(Side::Left, prefix, "removeprefix() argument must be str, not ")
                }

                fn removesuffix(this: Text, suffix: &Value) -> PyResult {
                    this.without_affix(Side::Right, suffix, "removesuffix() argument must be str, not ")
                }

                fn __contains__(this: Text, item: &Value) -> PyResult<bool> {
                    this.contains(item)
                }

                fn split(
                    this: Text,
                    #[named] #[none] sep: Option<&Value>,
                    #[default(-1)] maxsplit: isize,
                ) -> PyResult<Ref<List>> {
                    this.split(Side::Left, sep, maxsplit)
                }

                fn rsplit(
                    this: Text,
                    #[named] #[none] sep: Option<&Value>,
                    #[default(-1)] maxsplit: isize,
                ) -> PyResult<Ref<List>> {
                    this.split(Side::Right, sep, maxsplit)
                }

                fn splitlines(this: Text, #[named] #[default(0)] keepends: i32) -> Ref<List> {
                    this.lines(keepends != 0)
                }

                fn partition(this: Text, sep: &Value) -> PyResult {
                    this.partition(Side::Left, sep)
                }

                fn rpartition(this: Text, sep: &Value) -> PyResult {
                    this.partition(Side::Right, sep)
                }

                fn strip(this: Text, #[none] chars: Option<&Value>) -> PyResult {
                    this.strip(None, chars)
                }

                fn lstrip(this: Text, #[none] chars: Option<&Value>) -> PyResult {
                    this.strip(Some(Side::Left), chars)
                }

                fn rstrip(this: Text, #[none] chars: Option<&Value>) -> PyResult {
                    this.strip(Some(Side::Right), chars)
                }

                fn replace(this: Text, old: &Value, new: &Value, #[default(-1)] count: isize) -> PyResult {
                    this.replace(old, new, count)
                }

                fn join(this: Text, iterable: &Value) -> PyResult {
                    this.join(iterable)
                }

                fn center(this: Text, width: isize, fillchar: Option<&Value>) -> PyResult {
                    this.justify("center", None, width, fillchar)
                }

                fn ljust(this: Text, width: isize, fillchar: Option<&Value>) -> PyResult {
                    this.justify("ljust", Some(Side::Left), width, fillchar)
                }

                fn rjust(this: Text, width: isize, fillchar: Option<&Value>) -> PyResult {
                    this.justify("rjust", Some(Side::Right), width, fillchar)
                }

                fn zfill(this: Text, width: isize) -> PyResult {
                    this.pad_with_zeros(width)
                }

                fn expandtabs(this: Text, #[named] #[default(8)] tabsize: i32) -> PyResult {
                    this.expand_tabs(tabsize)
                }

                fn lower(this: Text) -> Value {
                    this.recase(Recasing::All(Case::Lower))
                }

                fn upper(this: Text) -> Value {
                    this.recase(Recasing::All(Case::Upper))
                }

                fn swapcase(this: Text) -> Value {
                    this.recase(Recasing::Swap)
                }

                fn capitalize(this: Text) -> Value {
                    this.recase(Recasing::Capitalize)
                }

                fn title(this: Text) -> Value {
                    this.recase(Recasing::Title)
                }

                fn isalpha(this: Text) -> bool {
                    this.is_all([Property::Alphabetic])
                }

                fn isalnum(this: Text) -> bool {
                    this.is_all([Property::Alphabetic, Property::Numeric])
                }

                fn isdigit(this: Text) -> bool {
                    this.is_all([Property::Digit])
                }

                fn isspace(this: Text) -> bool {
                    this.is_all([Property::Space])
                }

                fn islower(this: Text) -> bool {
                    this.is_in_case(Property::Lower)
                }

                fn isupper(this: Text) -> bool {
                    this.is_in_case(Property::Upper)
                }

                fn istitle(this: Text) -> bool {
                    this.is_title()
                }
            }
        }
    )+};
}

declare!(string: Str, bytes: Bytes, bytearray: ByteArray);
