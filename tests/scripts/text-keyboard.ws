/* What a Chinese keyboard types,
   and lines that continue. */
状态 锅炉【水温：摄氏度［０，１００］＝８０℃，
　　　　　提升量＝0.1，Rate＝0.5】
当 水温 ≥ 75°C 且
　　RATE ≠ 0.9：
　　涌现 够热
　　提升量 ＋ 0.1
　　延迟-> 锅炉.rate * 0.5 （延迟＝2Tick）

//! expect 1 event 够热
//! expect 2 锅炉.提升量 = 0.2
//! expect 2 锅炉.Rate = 0.5
//! expect 3 锅炉.Rate = 0.25
