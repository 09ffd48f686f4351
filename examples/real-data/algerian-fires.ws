// 火险天气指数超过一条固定的线就预警。
// For the UCI Algerian Forest Fires data (Abid and Izeboudjen, 2019):
//   ws run algerian-fires.ws --input algerian-forest-fires.csv \
//       --score 火险=Classes --value fire=1 --value 'not fire=0'

State 外部输入 [FWI[0,40]]
参数 火险线 = 3.4 [0, 40]

When[预警] 外部输入.FWI > 火险线:
    涌现 火险

//! input 1 FWI = 3.4
//! input 2 FWI = 3.5
//! expect 1 no event 火险
//! expect 2 event 火险
