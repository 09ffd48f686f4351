#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    (worldscript_hostile::filter::TARGET.check)(bytes);
});
