"""How often the encoding of a short everyday table is guessed right, beside the detectors that pandas users call."""

import random
import tempfile
from pathlib import Path

import chardet

from benchmarks.common import print_table
from tabwash.core.errors import InputError
from tabwash.io import read_strings

TABLES = 300
# By column name, its labels; none for a column of numbers.
SIMPLIFIED = {
    "性别": "男 女", "城市": "北京 上海 广州 深圳 成都 武汉 西安", "姓名": "张伟 王芳 李娜 刘洋 陈静 杨帆 赵磊",
    "部门": "销售部 财务部 人事部 研发部", "学历": "本科 硕士 大专 高中", "状态": "正常 停用 维修",
    "商品": "苹果 牛奶 大米 面包 鸡蛋", "是否": "是 否", "天气": "晴 多云 阴 小雨",
    **dict.fromkeys(["年龄", "收入", "数量", "单价", "金额", "温度", "湿度", "编号", "成绩", "身高", "体重"], ""),
}  # fmt: skip
TRADITIONAL = {
    "性別": "男 女", "縣市": "臺北市 新北市 高雄市 臺中市 桃園市", "姓名": "陳怡君 林志明 黃雅婷 張家豪 李淑芬",
    "部門": "業務部 財務部 人資部 研發部", "學歷": "大學 碩士 專科 高中", "狀態": "正常 停用 維修",
    "商品": "蘋果 牛奶 白米 麵包 雞蛋", "是否": "是 否", "天氣": "晴 多雲 陰 小雨",
    **dict.fromkeys(["年齡", "收入", "數量", "單價", "金額", "溫度", "濕度", "編號", "成績", "身高", "體重"], ""),
}  # fmt: skip
WESTERN = [
    {"Stadt": "Köln München Berlin Düsseldorf", "Name": "Müller Schäfer Weber Groß Meier", "Farbe": "grün weiß rot",
     **dict.fromkeys(["Größe", "Menge", "Preis €", "Höhe", "Stück", "Alter"], "")},
    {"Ville": "Orléans Paris Nîmes Besançon Lyon", "Prénom": "Zoé André Hélène Luc", "État": "payé annulé ouvert",
     **dict.fromkeys(["Quantité", "Prix", "Âge", "Année", "Coût"], "")},
    {"Ciudad": "Málaga León Madrid Córdoba", "Nombre": "José María Iñigo Ana", "País": "España México Perú Chile",
     **dict.fromkeys(["Año", "Número", "Precio", "Tamaño", "Preço"], "")},
    {"site": "north south café", "note": "ok it’s n/a ±2 10–20",
     **dict.fromkeys(["temp °C", "PM10 µg/m³", "cost £", "area m²", "count", "depth"], "")},
]  # fmt: skip


def everyday_table(columns, rng):
    """2 to 5 columns and 3 to 30 rows, not all of it ASCII."""
    while True:
        names = rng.sample(list(columns), rng.randint(2, 5))
        rows = [
            [rng.choice(columns[name].split() or [str(rng.randint(1, 5000))]) for name in names]
            for _ in range(rng.randint(3, 30))
        ]
        text = "".join(",".join(row) + "\r\n" for row in [names, *rows])
        if not text.isascii():
            return text


def ours(data, path):
    path.write_bytes(data)
    try:
        table = read_strings(path)
    except InputError:
        return None
    return "".join(",".join(row) + "\r\n" for row in [table.columns, *table.rows()])


def unrestricted(data):
    return data.decode(chardet.detect(data)["encoding"] or "ascii", errors="replace")


def main():
    rng, rows = random.Random(0), []
    cases = {"gbk": [SIMPLIFIED], "big5": [TRADITIONAL], "cp1252": WESTERN, "utf-8": [SIMPLIFIED, *WESTERN]}
    with tempfile.TemporaryDirectory() as folder:
        for encoding, vocabularies in cases.items():
            texts = [everyday_table(rng.choice(vocabularies), rng) for _ in range(TABLES)]
            readers = (lambda data: ours(data, Path(folder, "table.csv")), unrestricted)
            rows.append([encoding, *(sum(read(t.encode(encoding)) == t for t in texts) / TABLES for read in readers)])
    print_table(["Saved as", "tabwash", "chardet, all encodings"], rows)


if __name__ == "__main__":
    main()
