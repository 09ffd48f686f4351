// Equally strong recordings go by their rules' names, even where one is a 若预测 and so runs later.
State 水位 = 0.7
State 选中甲 = 偏差流.查询("甲类", 低)
When[b] 水位 > 0.5: 偏差[偏高] 类型=乙类
Track 水位 持续3个Tick:
    若预测[a] 水位 > 0.5: 偏差[偏高] 类型=甲类

//! expect 3 选中甲 = 0
//! expect 4 选中甲 = 0.3
