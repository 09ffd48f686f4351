use worldscript_bytecode::{FileError, Image, ImageError, Limit, Limits, Program};

use crate::{BREWERY, image};

/// The image passes when the limit is `needed`, and is refused in that limit's name when it is one less.
#[track_caller]
fn needs(source: &str, limit: Limit, needed: u64) {
    let (bytes, mut limits) = (image(source).to_bytes(), Limits::default());
    limits.set(limit, needed);
    Program::from_bytes(&bytes, &limits).unwrap();
    limits.set(limit, needed - 1);
    let error = Program::from_bytes(&bytes, &limits).map(drop).unwrap_err();
    let (ImageError::Limit { excess, .. } | ImageError::File(FileError::TooLarge { excess, .. })) = error else {
        panic!("{error}")
    };
    assert_eq!((excess.limit, excess.found), (limit, needed));
    assert!(error.to_string().contains(limit.name()) && error.chinese().contains(limit.name()));
}

#[test]
fn each_limit_on_an_image_holds_on_both_sides() {
    needs(BREWERY, Limit::ImageBytes, Image::to_bytes(&image(BREWERY)).len() as u64);
    needs(BREWERY, Limit::Instances, 8);
    needs(BREWERY, Limit::PopulationDepth, 2);
    needs(BREWERY, Limit::Delay, 4);
    needs("State s [a]\nWhen a: a + 0.1\nelse: a - 0.1", Limit::Actions, 2);
    needs("State 很长的名字 = 0", Limit::NameBytes, 15);
    needs("State s [a, b = a + a + a + a]", Limit::Height, 4);
}

#[test]
fn every_kind_of_window_is_limited() {
    for source in [
        "State s [a, b = 平滑(a, 9)]",
        "State s [a, b = 前值(a, 9)]",
        "State s [a]\nWhen 漏报率(e, a, 9) > 0.5: 涌现 e",
        "State s [a]\nTrack s.a 持续9个Tick:\n 拟合 线",
        "State s [a]\nTrack s.a 持续3个Tick:\n 推演 9个Tick走势",
        "State s [a, b]\nTrack s.a 持续3个Tick:\n 若预测 a > 0.5:\n  提前9个Tick提升b",
    ] {
        needs(source, Limit::Window, 9);
    }
}

#[test]
fn limits_are_adjusted_by_name() {
    let mut limits = Limits::default();
    limits.set(Limit::from_name("Population-Depth").unwrap(), u64::MAX);
    assert_eq!(limits.population_depth, u32::MAX);
    assert_eq!(Limit::from_name("depth"), None);
}
