State 车 [速度:km/h[0,100] = 60, 水温:摄氏度[0,100] = 40]
When 速度 > 水温: 涌现 照常

//! expect warning km/h
//! expect 1 event 照常
//! expect 1 deviation 量纲偏差
