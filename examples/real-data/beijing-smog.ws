// 重污染持续半天就预警；静风时另发一条提示。
// For the UCI Beijing PM2.5 data (Liang, Chen et al., 2015):
//   ws run beijing-smog.ws --input beijing-pm25.csv --map pm2.5=浓度 --map Iws=累计风速 \
//       --time year,month,day,hour

配置 [Tick长度 = 1小时]
State 外部输入 [浓度[0,1000], 累计风速[0,600]]

When[重污染, 持续=12] 浓度 > 150:
    涌现 雾霾预警(浓度)

When[静稳] 雾霾预警 并且 累计风速 < 5:
    涌现 不易扩散

//! input 1 浓度 = 300
//! input 1 累计风速 = 1
//! expect 11 no event 雾霾预警
//! expect 12 event 雾霾预警
//! expect 13 event 不易扩散
