"""Made-up pairs for the conversion: some show how large each channel gets, others check it."""

CALIBRATION = [
    ("How do I change my delivery address?", "Where can I update the address for my order?"),
    ("The bank closes at 5 pm on Fridays.", "The bank is open all night on Fridays."),
    ("She lent her brother $200 last March.", "Her brother borrowed money."),
    ("cancel my alarm", "please set an alarm for 7"),
    ("Thanks! The app crashes whenever I log in :(", "I can't sign in, it keeps crashing"),
    (
        "The river, which rises in the northern hills, flooded three villages in 1987, and a dam "
        "was built soon afterwards by the regional government.",
        "After three villages were flooded in 1987, the regional government dammed the river.",
    ),
    ("¿Cuánto cuesta el envío a Monterrey?", "¿Qué precio tiene mandarlo a Monterrey?"),
    ("El museo no abre los lunes.", "Los lunes se puede visitar el museo."),
    ("Todos los alumnos aprobaron el examen de química.", "Mañana lloverá en la costa."),
    ("oye ya llegó mi paquete?", "quiero devolver el paquete"),
    (
        "El mole se prepara con varios chiles secos, especias y chocolate, y suele servirse en las "
        "fiestas de los pueblos del centro del país.",
        "En las fiestas del centro del país es común servir mole, que lleva chiles y chocolate.",
    ),
    ("ارتفعت أسعار النفط بعد قرار خفض الإنتاج", "تراجع أسعار النفط رغم خفض الإنتاج"),
    ("أريد تغيير كلمة المرور الخاصة بي.", "كيف أغير كلمة السر؟"),
    ("وين أقرب صيدلية فاتحة هلأ؟", "أين أجد صيدلية مفتوحة الآن؟"),
    ("وصل الوفد إلى القاهرة صباح الثلاثاء لبحث اتفاق التجارة.", "لم يصل الوفد بعد."),
    ("The meeting was moved to Tuesday.", "La reunión se pasó al martes."),
    ("Take 2 tablets (500 mg) twice a day.", "خذ قرصين مرتين في اليوم."),
    ("Order AB-1234 has shipped.", "El gato duerme en el sofá."),
]
CHECKS = [
    ("The committee will meet again on Thursday.", "There is another meeting on Thursday."),
    ("Nadie vino a la fiesta.", "Vinieron todos a la fiesta."),
    ("اشترى خالد سيارة حمراء.", "اشترى خالد سيارة."),
    ("My card was declined at the shop.", "Hace mucho calor en agosto."),
    # Past 128 tokens, distances share their rows.
    ("The old bridge was closed for repairs all summer. " * 12, "The bridge stayed open."),
]
