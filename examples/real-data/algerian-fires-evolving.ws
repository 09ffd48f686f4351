// 火险线起初高得离谱，程序根据每天是否真有火情自己把它调好。
// For the UCI Algerian Forest Fires data (Abid and Izeboudjen, 2019):
//   ws run algerian-fires-evolving.ws --input algerian-forest-fires.csv --map Classes=火情 \
//       --score 火险=Classes --value fire=1 --value 'not fire=0'

State 外部输入 [FWI[0,40], 火情]
参数 火险线 = 15 [0, 40]

When[预警] 外部输入.FWI > 火险线:
    涌现 火险

// 误报率和漏报率只统计已经过去的日子，所以当天的火情不会影响当天的预警。
Evolve 火险线 持续迭代:
    当 漏报率(火险, 火情, 12) > 0.1: 修正 火险线 ×0.9
    当 误报率(火险, 火情, 12) > 0.1: 修正 火险线 ×1.1

//! case missed fires lower the line
//! input 1 FWI = 13
//! input 1 火情 = 1
//! expect 1 no event 火险
//! expect 5 火险线 = 13.5
//! expect 12 event 火险
