State 阀 [让位, 对抗, 到顶 = 1]
When[常规] 总是:
    提升 阀.让位 0.2
    提升 阀.对抗 0.3
    提升 阀.到顶 0.1
When[反向] 总是: 降低 阀.对抗 0.1
When[紧急] 时间.当前Tick == 1:
    降低 阀.让位 0.1
    偏差[事故] 优先级=最高

//! expect 1 deviation 因果对抗
//! expect 1 deviation 因果失效
//! expect 2 阀.让位 = 0.4
//! expect 3 阀.让位 = 0.6
//! expect 2 阀.对抗 = 0.55
