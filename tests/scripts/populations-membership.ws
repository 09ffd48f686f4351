// Five pupils in two classes: pupil i is in class ⌊2i/5⌋.
中域 State 班 ×2 [作业 = 0.2]
微域 State 学生 ×5 属于 班 [负担 = 班.作业 + 0.1]
State 末位 = 学生[4].负担 × 1

//! input 1 班[1].作业 = 0.6
//! expect 1 学生[2].负担 = 0.3
//! expect 1 学生[3].负担 = 0.7
//! expect 1 末位 = 0.7
