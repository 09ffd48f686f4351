// 10,000 cars on 100 road segments in one city. One Tick is a minute.
//
//     ws run examples/city-traffic.ws --ticks 120 --watch 城市.拥堵,路段[7].均速,路段[7].绿灯 --output -
//
// Each rule is written once, and runs for every car or every segment that it names.

宏域 State 城市 [拥堵]

中域 State 路段 ×100 属于 城市 [
    需求 = [0.3, 0.9],  // each segment draws its own, from the seed
    事故 = 0 (Δmax=1),
    绿灯:秒[20,90] = 40,
    均速:km/h[0,60],
    诱导屏 = 0,
    绕行率,
    负荷[0,2] = 需求 × (1 - 绕行率 × 0.5) × 40 ÷ 绿灯 + 事故
]

微域 State 单车 ×10000 属于 路段 [车速:km/h[0,60] = [30, 50], 期望车速:km/h[0,60] = [40, 60], 绕行 = 0]

// Upward: cars make the speed of a segment, and slow segments, weighted by demand, make congestion.
Link 单车.车速 聚合→ 路段.均速
Link 单车.绕行 聚合→ 路段.绕行率
Link 路段.均速↓ 聚合→ 城市.拥堵 (方式=加权(需求))

// Downward: congestion turns the road signs up, and the signs nudge drivers onto other routes. Nobody is forced.
Link 城市.拥堵 约束→ 路段.诱导屏
Link 路段.诱导屏 约束→ 单车.绕行 (系数=0.1)

// A driver closes a third of the gap to the speed that the load allows.
When[跟车] 总是:
    单车.车速 + (单车.期望车速 × (1 - 归一化(路段.负荷, 0.4, 1.2) × 0.9) - 单车.车速) ÷ 3

// Drivers who have crawled for a while look for a way round, and come back when it clears.
When[改道, 持续=3] 单车.车速 < 12km/h: 提升 单车.绕行 0.1
When[返回] 单车.车速 > 35km/h: 单车.绕行 ×0.95

// Signals give a slow segment more green, and take it back once it flows.
When[加绿] 路段.均速 < 30km/h:
    提升 路段.绿灯 +2秒
    偏差[缓行] 类型="拥堵"
When[减绿] 全部(路段.均速 > 45km/h, 路段.绿灯 > 40秒): 降低 路段.绿灯 1秒

// An accident is announced once, and is cleared 20 to 30 minutes later.
When[接警, 触发=上升沿] 路段.事故 > 0.5:
    涌现 事故通报(路段ID)
    延迟→ 设置为 路段.事故 = 0 (延迟=20~30Tick)

// A segment's sign comes on while its jam is still on the way.
Track 路段.均速 持续5个Tick:
    推演 5个Tick走势
    若预测[将堵] 均速 < 20km/h:
        提升 路段.诱导屏 0.2

Evolve 加绿 每30个Tick迭代:
    根据缓行修正绿灯步长

//! case an accident on a quiet segment
//! input 1 路段[7].需求 = 0.3
//! input 5 路段[7].事故 = 0.95
//! expect 1 路段[7].负荷 = 0.3
//! expect 4 no event 事故通报
//! expect 5 event 事故通报
//! expect 6 no event 事故通报
//! expect 5 路段[7].绿灯 = 40
//! expect 24 路段[7].事故 = 0.95
//! expect 35 路段[7].事故 = 0
