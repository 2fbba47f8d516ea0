//! `_random`: the Mersenne Twister, seeded as CPython seeds it.

use dashu_int::UBig;
use dashu_int::ops::UnsignedAbs;
use nilpy_runtime::prelude::*;

const WORDS: usize = 624;
const LAG: usize = 397;

struct Twister {
    words: [u32; WORDS],
    used: usize,
}

impl Twister {
    fn from_key(key: &[u32]) -> Self {
        let mut words = [19_650_218_u32; WORDS];
        let spread = |word: u32, factor: u32| (word ^ word >> 30).wrapping_mul(factor);
        (1..WORDS).for_each(|at| words[at] = spread(words[at - 1], 1_812_433_253).wrapping_add(at as u32));
        let mut places = (1..WORDS).cycle();
        let mut stir = |at: usize, factor, addend: u32| {
            words[at] = (words[at] ^ spread(words[at - 1], factor)).wrapping_add(addend);
            if at == WORDS - 1 {
                words[0] = words[at];
            }
        };
        for ((part, word), at) in key.iter().enumerate().cycle().take(key.len().max(WORDS)).zip(&mut places) {
            stir(at, 1_664_525, word.wrapping_add(part as u32));
        }
        places.take(WORDS - 1).for_each(|at| stir(at, 1_566_083_941, (at as u32).wrapping_neg()));
        words[0] = 1 << 31;
        Self { words, used: WORDS }
    }

    #[inline(never)]
    fn twist(&mut self) {
        let mut mix = |at: usize, next: usize, far: usize| {
            let joined = self.words[at] & 1 << 31 | self.words[next] & !(1 << 31);
            self.words[at] = self.words[far] ^ joined >> 1 ^ ((joined & 1).wrapping_neg() & 0x9908_b0df);
        };
        // With no index that wraps inside them, the loops are vectorised.
        (0..WORDS - LAG).for_each(|at| mix(at, at + 1, at + LAG));
        (WORDS - LAG..WORDS - 1).for_each(|at| mix(at, at + 1, at + LAG - WORDS));
        mix(WORDS - 1, 0, LAG - 1);
        self.used = 0;
    }

    #[inline]
    fn next(&mut self) -> u32 {
        if self.used >= WORDS {
            self.twist();
        }
        let mut word = self.words[self.used];
        self.used += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c_5680;
        word ^= word << 15 & 0xefc6_0000;
        word ^ word >> 18
    }

    /// From 1 to 32 bits.
    #[inline]
    fn bits(&mut self, count: usize) -> u32 {
        self.next() >> (32 - count)
    }
}

fn key_for(seed: Option<&Value>) -> PyResult<Vec<u32>> {
    let mut bytes = match seed.map(|seed| (seed, seed.as_bigint())) {
        Some((_, Some(number))) => number.into_owned().unsigned_abs().to_le_bytes().into_vec(),
        Some((seed, None)) => UBig::from(hash(seed)? as u64).to_le_bytes().into_vec(),
        None => {
            let mut entropy = vec![0; WORDS * 4];
            getrandom::fill(&mut entropy).map_err(|error| error!(OSError, "{error}"))?;
            entropy
        }
    };
    bytes.resize(bytes.len().max(1).next_multiple_of(4), 0);
    Ok(bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect())
}

#[derive(Trace)]
struct Random(Box<RefCell<Twister>>);

#[class("_random.Random", subclassable)]
impl Random {
    fn __new__(_args: Args) -> Self {
        Self(Box::new(RefCell::new(Twister { words: [0; WORDS], used: 0 })))
    }

    fn __init__(&self, seeds: &[Value]) -> PyResult<()> {
        if seeds.len() > 1 {
            Err(type_error!("Random() requires 0 or 1 argument"))
        } else {
            self.seed(seeds.first().and_then(Value::non_none))
        }
    }

    fn seed(&self, #[none] seed: Option<&Value>) -> PyResult<()> {
        key_for(seed).map(|key| *self.0.borrow_mut() = Twister::from_key(&key))
    }

    fn random(&self) -> f64 {
        let mut twister = self.0.borrow_mut();
        (i64::from(twister.bits(27)) << 26 | i64::from(twister.bits(26))) as f64 / (1_u64 << 53) as f64
    }

    fn getrandbits(&self, count: i32) -> PyResult {
        let count = usize::try_from(count).map_err(|_| value_error!("number of bits must be non-negative"))?;
        let mut twister = self.0.borrow_mut();
        if (1..=32).contains(&count) {
            return Ok(twister.bits(count).into());
        }
        let words = (0..count).step_by(32).map(|done| twister.bits((count - done).min(32)));
        Ok(match count {
            ..=64 => words.zip([0, 32]).map(|(word, shift)| u64::from(word) << shift).sum::<u64>().into(),
            _ => UBig::from_le_bytes(&words.flat_map(u32::to_le_bytes).collect::<Vec<_>>()).into(),
        })
    }

    fn getstate(&self) -> Ref<Tuple> {
        let twister = self.0.borrow();
        twister.words.into_iter().chain([twister.used as u32]).collect()
    }

    fn setstate(&self, state: &Value) -> PyResult<()> {
        let state: &Tuple = state.downcast().ok_or_else(|| type_error!("state vector must be a tuple"))?;
        if state.len() != WORDS + 1 {
            return Err(value_error!("state vector is the wrong size"));
        }
        let mut words = [0; WORDS];
        for (word, given) in words.iter_mut().zip(state.iter()) {
            let given = given.as_bigint().ok_or_else(|| type_error!("an integer is required"))?;
            *word = u64::try_from(&*given)
                .map_err(|_| overflow_error!("can't convert negative value to unsigned int"))?
                as u32;
        }
        let used = usize::try_from(state[WORDS].to::<i64>()?).ok().filter(|&used| used <= WORDS);
        *self.0.borrow_mut() = Twister { words, used: used.ok_or_else(|| value_error!("invalid state"))? };
        Ok(())
    }
}

pub struct RandomModule;

#[module("_random", classes(Random))]
impl RandomModule {}
