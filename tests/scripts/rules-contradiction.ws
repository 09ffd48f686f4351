State 音量 = 0.5
When 总是: 降低 音量 ×1.3

//! expect error 1.3
