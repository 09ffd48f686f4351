State 炉 [a, b, c, d, e, f, g, 火力:kW[0,50] = 20, 风门:度[0,90] = 45]
When 时间.当前Tick == 1:
    提升 a +0.1
    b 降低 0.2
    c - (0.1 + 0.05)
    降低 d ×0.5
    e 设置为 0.6
    f上升
    降低 g
    炉.火力升级
    风门 + 9度

//! expect 1 炉.a = 0.5
//! expect 2 炉.a = 0.6
//! expect 2 炉.b = 0.3
//! expect 2 炉.c = 0.35
//! expect 2 炉.d = 0.25
//! expect 2 炉.e = 0.6
//! expect 2 炉.f = 0.6
//! expect 2 炉.g = 0.4
//! expect 2 炉.火力 = 25
//! expect 2 炉.风门 = 54
