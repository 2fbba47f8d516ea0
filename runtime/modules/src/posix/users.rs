//! `pwd` and `grp`. They read the files in `/etc`, since a static executable cannot load other name services.

use nilpy_runtime::codecs::decode_path;
use nilpy_runtime::prelude::*;
use nilpy_runtime::struct_sequence;

struct_sequence!(
    User,
    "pwd.struct_passwd",
    ["pw_name", "pw_passwd", "pw_uid", "pw_gid", "pw_gecos", "pw_dir", "pw_shell"]
);
struct_sequence!(Group, "grp.struct_group", ["gr_name", "gr_passwd", "gr_gid", "gr_mem"]);

const NAME: usize = 0;
const NUMBER: usize = 2;

fn text(bytes: &[u8]) -> Value {
    decode_path(bytes).into()
}

fn number(digits: &[u8]) -> Option<Value> {
    str::from_utf8(digits).ok()?.parse::<u32>().ok().map(Value::from)
}

fn records(path: &str, parse: impl Fn(&[&[u8]]) -> Option<Value>) -> Vec<Value> {
    let content = std::fs::read(path).unwrap_or_default();
    content
        .split(|&byte| byte == b'\n')
        .filter_map(|line| parse(&line.split(|&byte| byte == b':').collect::<Vec<_>>()))
        .collect()
}

fn find(records: Vec<Value>, field: usize, wanted: &Value, complaint: &str) -> PyResult {
    for record in records {
        if equal(&record.to::<&Tuple>()?[field], wanted)? {
            return Ok(record);
        }
    }
    Err(error!(KeyError, "{complaint} not found: {}", repr(wanted)?))
}

pub struct Users;

#[module("pwd", classes(User))]
impl Users {
    fn getpwall() -> Vec<Value> {
        records("/etc/passwd", |fields| {
            let [name, password, user, group, about, home, shell] = fields else { return None };
            Some(User::make(&[
                text(name),
                text(password),
                number(user)?,
                number(group)?,
                text(about),
                text(home),
                text(shell),
            ]))
        })
    }

    fn getpwuid(uid: &Value) -> PyResult {
        find(Self::getpwall(), NUMBER, &index(uid)?, "getpwuid(): uid")
    }

    fn getpwnam(name: &Str) -> PyResult {
        find(Self::getpwall(), NAME, &name.as_value(), "getpwnam(): name")
    }
}

pub struct Groups;

#[module("grp", classes(Group))]
impl Groups {
    fn getgrall() -> Vec<Value> {
        records("/etc/group", |fields| {
            let [name, password, group, members] = fields else { return None };
            let members: Vec<_> =
                members.split(|&byte| byte == b',').filter(|member| !member.is_empty()).map(text).collect();
            Some(Group::make(&[text(name), text(password), number(group)?, members.into()]))
        })
    }

    fn getgrgid(#[named] id: &Value) -> PyResult {
        find(Self::getgrall(), NUMBER, &index(id)?, "getgrgid(): gid")
    }

    fn getgrnam(#[named] name: &Str) -> PyResult {
        find(Self::getgrall(), NAME, &name.as_value(), "getgrnam(): name")
    }
}
