//! One field of a grid, reduced to the pixels of a heat map.

use axum::extract::State;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;
use worldscript::{Directory, Error, ErrorKind, Raster, message};

use crate::driver::Driver;
use crate::routes::Query;
use crate::server::{Outcome, Server};

const COLOURS: usize = 64;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Asked {
    field: String,
}

#[derive(Serialize)]
pub struct Picture {
    tick: u64,
    #[serde(flatten)]
    raster: Raster,
    values: Vec<f32>,
    colours: Vec<String>,
}

pub async fn picture(State(server): State<Server>, Query(Asked { field: name }): Query<Asked>) -> Outcome<Picture> {
    let _turn = server.copying.acquire().await;
    let find = |directory: &Directory| {
        let program = directory.program();
        let found = program.find_field(&name).and_then(|field| Some((field, Raster::of(program, field)?)));
        let fault = || message!("the program has no grid with that field", "程序里没有哪个网格有这个字段");
        Ok(found.ok_or_else(|| Error::new(ErrorKind::Name, fault()))?)
    };
    let read = |driver: &mut Driver, (field, raster)| {
        let world = &driver.served().world;
        (world.tick(), raster, Vec::from_iter(world.vm().column(field).iter()))
    };
    Ok(server.act_by_name(find, read).await?.map(|(tick, raster, cells): (_, Raster, _)| {
        let values = block_in_place(|| raster.means(cells.into_iter()));
        Picture { tick, raster, values, colours: Raster::colours(COLOURS) }
    }))
}
