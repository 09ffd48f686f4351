// Members read their group's event, and the world reads the strongest.
中域 State 楼 ×2 [烟 = 0]
微域 State 房间 ×4 属于 楼 [疏散 = 0]
State 出警 = 0
When 楼.烟 > 0.5: 涌现 火警
When 火警: 提升 房间.疏散 0.2
When 火警: 提升 出警 0.1

//! input 1 楼[1].烟 = 1
//! expect 3 房间[1].疏散 = 0
//! expect 3 房间[2].疏散 = 0.2
//! expect 3 出警 = 0.1
